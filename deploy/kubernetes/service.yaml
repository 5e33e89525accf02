# Headless, since each shard knows only its own twins: ask twind-0.twind, twind-1.twind and so on.
apiVersion: v1
kind: Service
metadata:
  name: twind
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: twind}
  ports:
    - {name: http, port: 8080, targetPort: http}
