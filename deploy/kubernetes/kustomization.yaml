# kubectl apply -k deploy/kubernetes, after the steps of docs/guides/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: twind
resources: [namespace.yaml, service.yaml, statefulset.yaml]

# Name the image that you built from the Dockerfile and pushed.
images:
  - {name: twind, newName: twind, newTag: 0.1.0}

# A ConfigMap's name carries a hash of its content, so a change here replaces the pods one by one.
configMapGenerator:
  - name: twind-twins
    files: [motors.toml]
  - name: twind-settings
    literals:
      - TWIND_BROKER=mqtt://broker:1883
      - TWIND_LOG_FORMAT=json
