#!/usr/bin/env bash
# Applies these manifests after `replicas` and SHARDS were changed in statefulset.yaml, and moves
# each twin to the store of its new shard. All shards are down meanwhile. If it fails, run it again.
# Usage: bash deploy/kubernetes/reshard.sh
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")"

kube() { kubectl --namespace twind "$@"; }
running() { kube get statefulset/twind --output "jsonpath={$1}"; }
wanted() { kubectl create --dry-run=client --kustomize . --output "jsonpath={$1}"; }
fail() {
  echo "reshard: $*" >&2
  exit 1
}

shards='.spec.template.spec.containers[0].env[?(@.name=="SHARDS")].value'
old=$(running "$shards")
new=$(wanted "$shards")
replicas=$(wanted .spec.replicas)
image=$(wanted '.spec.template.spec.containers[0].image')
claim=$(running '.spec.volumeClaimTemplates[0].spec')
[[ $replicas == "$new" ]] || fail "replicas is $replicas and SHARDS is $new; make them the same"

kube scale statefulset/twind --replicas 0
kube delete pod --selector app.kubernetes.io/name=twind --wait

stores='' mounts='' volumes=''
for ((i = 0; i < old || i < new; i++)); do
  stores+=", /stores/$i/twind.db"
  mounts+="{name: store-$i, mountPath: /stores/$i}, "
  volumes+="{name: store-$i, persistentVolumeClaim: {claimName: store-twind-$i}}, "
  found=$(kube get "persistentvolumeclaim/store-twind-$i" --ignore-not-found --output name)
  [[ -n $found ]] || kube create --filename - <<END
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: store-twind-$i, labels: {app.kubernetes.io/name: twind}}
spec: $claim
END
done

kube delete pod/twind-reshard --ignore-not-found
kube create --filename - <<END
apiVersion: v1
kind: Pod
metadata: {name: twind-reshard}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext: $(running .spec.template.spec.securityContext)
  containers:
    - name: reshard
      image: $image
      args: [reshard, --shards, "$new"$stores]
      securityContext: $(running '.spec.template.spec.containers[0].securityContext')
      volumeMounts: [$mounts{name: scratch, mountPath: /tmp}]
  volumes: [$volumes{name: scratch, emptyDir: {}}]
END

for _ in {1..1800}; do
  phase=$(kube get pod/twind-reshard --output 'jsonpath={.status.phase}')
  [[ $phase != Succeeded && $phase != Failed ]] || break
  sleep 2
done
kube logs pod/twind-reshard || true
[[ $phase == Succeeded ]] ||
  fail "pod twind-reshard is $phase, and the shards stay down; mend the cause, and run this again"
kube delete pod/twind-reshard
kubectl apply --kustomize .
