#!/usr/bin/env bash
# Applies deploy/kubernetes to a private control plane on loopback, with strict field validation and
# the restricted Pod Security level, and checks the pods that its controller makes, also after
# reshard.sh. There is no node, so no container runs.
# Needs etcd, kube-apiserver, kube-controller-manager and kubectl on the PATH.
# Usage: tools/check_kubernetes.sh [PORT]    (uses three ports from there; default: 26443)
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
port=${1:-26443}
etcd=http://127.0.0.1:$((port + 1))
peer=http://127.0.0.1:$((port + 2))

work=$(mktemp -d)
servers=()
clean_up() {
  ((${#servers[@]} == 0)) || kill -KILL "${servers[@]}" || true
  wait
  rm -r "$work"
} 2>/dev/null
trap clean_up EXIT

fail() {
  tail -n 3 "$work"/*.log >&2
  echo "check_kubernetes: $*" >&2
  exit 1
}

serve() {
  "$@" >"$work/$1.log" 2>&1 &
  servers+=($!)
}

eventually() {
  for _ in {1..120}; do
    "$@" >"$work/wait.log" 2>&1 && return
    sleep 1
  done
  fail "this never succeeded: $*"
}

# Applies the manifests after a sed script has spoilt them, and expects these words in the refusal.
expect_refusal() {
  local answer
  answer=$(kubectl kustomize deploy/kubernetes | sed "$1" | apply --dry-run=server -f - 2>&1) &&
    fail "the server accepts the manifests even after $1"
  [[ $answer == *"$2"* ]] || fail "$answer"
}

apply() { kubectl apply --validate=strict --warnings-as-errors "$@"; }
field() { kubectl --namespace twind get "$1" --output "jsonpath={$2}"; }

token=$(openssl rand -hex 16)
echo "$token,checker,checker,system:masters" >"$work/tokens"
openssl genrsa -out "$work/accounts.key" 2048
export KUBECONFIG=$work/kubeconfig KUBECACHEDIR=$work/cache
cat >"$KUBECONFIG" <<END
apiVersion: v1
kind: Config
clusters: [{name: a, cluster: {server: "https://127.0.0.1:$port", certificate-authority: apiserver.crt}}]
users: [{name: a, user: {token: "$token"}}]
contexts: [{name: a, context: {cluster: a, user: a}}]
current-context: a
END

serve etcd --data-dir "$work/etcd" --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
  --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
serve kube-apiserver --etcd-servers "$etcd" --cert-dir "$work" --token-auth-file "$work/tokens" \
  --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" \
  --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
  --authorization-mode RBAC --service-account-issuer twind \
  --service-account-key-file "$work/accounts.key" \
  --service-account-signing-key-file "$work/accounts.key"
eventually kubectl get --raw /readyz
serve kube-controller-manager --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false \
  --controllers statefulset,serviceaccount

apply -k deploy/kubernetes
expect_refusal 's/readinessProbe/readynessProbe/' 'unknown field'
expect_refusal 's/allowPrivilegeEscalation: false/allowPrivilegeEscalation: true/' PodSecurity

replicas=$(field statefulset/twind .spec.replicas)
for ((i = 0; i < replicas; i++)); do
  eventually field "pod/twind-$i" .metadata.name
  ordinal=$(field "pod/twind-$i" '.metadata.labels.apps\.kubernetes\.io/pod-index')
  shards=$(field "pod/twind-$i" '.spec.containers[0].env[?(@.name=="SHARDS")].value')
  [[ $ordinal/$shards == "$i/$replicas" ]] || fail "twind-$i would be shard $ordinal/$shards"
  volume=$(field "persistentvolumeclaim/store-twind-$i" .metadata.name)
  echo "twind-$i is admitted, as shard $ordinal/$shards with the volume $volume"
done

# One more shard. With no node, the pod that would move the twins is declared to have ended well.
cp -r deploy/kubernetes "$work/more"
more=$((replicas + 1))
sed -i "s/replicas: $replicas/replicas: $more/; /name: SHARDS/s/$replicas/$more/" \
  "$work/more/statefulset.yaml"
"$work/more/reshard.sh" >"$work/reshard.log" 2>&1 &
resharding=$!
servers+=("$resharding")
eventually field pod/twind-reshard .metadata.name
[[ $(field pod/twind-reshard '.spec.containers[0].args[2]') == "$more" ]] || fail "wrong --shards"
field pod/twind-0 .metadata.name >/dev/null 2>&1 && fail "a shard runs while its twins move"
kubectl --namespace twind patch pod/twind-reshard --subresource status --type merge \
  --patch '{"status": {"phase": "Succeeded"}}'
wait "$resharding" || fail "reshard.sh failed"
eventually field "pod/twind-$replicas" .metadata.name
echo "check_kubernetes: passed, on $(kube-apiserver --version)"
