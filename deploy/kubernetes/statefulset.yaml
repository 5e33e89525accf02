apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: twind
spec:
  replicas: 2  # Change SHARDS with it, and apply that with reshard.sh.
  serviceName: twind
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: twind}
  template:
    metadata:
      labels: {app.kubernetes.io/name: twind}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # They would add variables that start with TWIND_.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: twind}
      containers:
        - name: twind
          image: twind
          args: [run, /etc/twind/twins]
          envFrom:
            - configMapRef: {name: twind-settings}
          env:
            - {name: SHARDS, value: "2"}
            - name: ORDINAL
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
            - {name: TWIND_SHARD, value: $(ORDINAL)/$(SHARDS)}
            - name: TWIND_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - {name: TWIND_STORE, value: /var/lib/twind/twind.db}
            - {name: TWIND_HTTP, value: "0.0.0.0:8080"}
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # The names that the Service gives this pod, and its own. Add those of an Ingress.
            - name: TWIND_HTTP_NAME
              value: "$(TWIND_NAME),$(TWIND_NAME).twind,$(TWIND_NAME).twind.$(NAMESPACE),\
                $(TWIND_NAME).twind.$(NAMESPACE).svc,\
                $(TWIND_NAME).twind.$(NAMESPACE).svc.cluster.local,\
                twind,twind.$(NAMESPACE),twind.$(NAMESPACE).svc,twind.$(NAMESPACE).svc.cluster.local"
            - name: TWIND_HTTP_TOKEN
              valueFrom:
                secretKeyRef: {name: twind, key: http-token}
            - name: TWIND_USERNAME
              valueFrom:
                secretKeyRef: {name: twind, key: username, optional: true}
            - name: TWIND_PASSWORD
              valueFrom:
                secretKeyRef: {name: twind, key: password, optional: true}
          ports:
            - {name: http, containerPort: 8080}
          # A large store takes a while to load. A lost broker is no reason to restart.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
            periodSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: store, mountPath: /var/lib/twind}
            - {name: twins, mountPath: /etc/twind/twins, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: twins
          configMap: {name: twind-twins}
        - name: scratch
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: store
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
