#!/usr/bin/env bash
# Prints what the real Deployment controller and the real coordinated election do, for
# comparison with the models. docs/testing.md has the results. It takes four minutes.
#
# Usage: controllers_by_hand.sh FOLDER_OF_KUBERNETES_PROGRAMS
set -euo pipefail
PATH=$1:$PATH
cd "$(mktemp -d)"
trap 'jobs -p | xargs -r kill -9 2>/dev/null || true; rm -rf "$PWD"' EXIT
port=$((20000 + RANDOM % 10000))
export KUBECONFIG=$PWD/kubeconfig KUBECACHEDIR=$PWD/cache
gate=--feature-gates=CoordinatedLeaderElection=true

start_cluster() {
  local etcd=http://127.0.0.1:$((port + 1))
  openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /O=system:masters/CN=admin \
    -addext subjectAltName=IP:127.0.0.1 2>/dev/null
  etcd --listen-client-urls="$etcd" --advertise-client-urls="$etcd" \
    --listen-peer-urls="http://127.0.0.1:$((port + 2))" &>etcd.log &
  kube-apiserver --etcd-servers="$etcd" --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port=$port \
    --endpoint-reconciler-type=none --tls-cert-file=cert --tls-private-key-file=key --client-ca-file=cert \
    --service-account-key-file=key --service-account-signing-key-file=key --service-account-issuer=by-hand \
    --disable-admission-plugins=ServiceAccount --runtime-config=coordination.k8s.io/v1beta1=true $gate &>server.log &
  kubectl config set-cluster c --server=https://127.0.0.1:$port --certificate-authority=cert
  kubectl config set-credentials u --client-certificate=cert --client-key=key
  kubectl config set-context c --cluster=c --user=u
  kubectl config use-context c
  until kubectl get --raw /readyz 2>/dev/null; do sleep 1; done
  kube-controller-manager --kubeconfig="$KUBECONFIG" --controllers=deployment,replicaset --leader-elect=false \
    --secure-port=0 &>manager.log &
}

# pods DEPLOYMENT VERSION: those that are not terminating. There is no kubelet to finish the others.
pods() {
  kubectl get pods -l "app=$1,version=$2" -o go-template \
    --template '{{range .items}}{{if not .metadata.deletionTimestamp}}{{.metadata.name}}{{"\n"}}{{end}}{{end}}'
}

make_ready() {
  xargs -r kubectl patch pod --subresource=status \
    -p '{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}' >/dev/null
}

# roll NAME REPLICAS READY STRATEGY: prints old/new after each round, in which the new pods
# become ready. With READY=one, only one old pod ever is, as when readiness follows the Lease.
roll() {
  local name=$1 counts last="" line=""
  kubectl create -f - >/dev/null <<YAML
{apiVersion: apps/v1, kind: Deployment, metadata: {name: $name}, spec: {replicas: $2, strategy: $4,
  selector: {matchLabels: {app: $name}}, template: {metadata: {labels: {app: $name, version: old}},
  spec: {nodeName: none, containers: [{name: c, image: none}]}}}}
YAML
  sleep 2
  pods "$name" old | if [[ $3 == one ]]; then sed -n 1p; else cat; fi | make_ready
  sleep 1
  kubectl patch deployment "$name" -p '{"spec":{"template":{"metadata":{"labels":{"version":"new"}}}}}' >/dev/null
  while sleep 2 && counts="$(pods "$name" old | wc -l)/$(pods "$name" new | wc -l)" && [[ $counts != "$last" ]]; do
    line+=" $counts" last=$counts
    if [[ $3 == all ]]; then pods "$name" new | make_ready; fi
  done
  if [[ $4 == *Recreate* ]]; then
    kubectl delete pods -l "app=$name" --force &>/dev/null
    sleep 2
    line+=", and once the old pods are gone 0/$(pods "$name" new | wc -l)"
  fi
  echo "replicas $2, $3 ready, $4:$line"
}

limits() { echo "{rollingUpdate: {maxSurge: $1, maxUnavailable: $2}}"; }

compare_deployments() {
  local replicas surge_and_unavailable surge unavailable
  for replicas in 1 2 3 4 10; do roll "usual-$replicas" "$replicas" all {}; done
  for surge_and_unavailable in "0 1" "1 1" "2 0"; do
    read -r surge unavailable <<<"$surge_and_unavailable"
    roll "limits-$surge-$unavailable" 5 all "$(limits "$surge" "$unavailable")"
  done
  roll leader-1 1 one {}
  for unavailable in 0 1 2 3; do roll "leader-3-$unavailable" 3 one "$(limits 1 "$unavailable")"; done
  roll recreate 3 all "{type: Recreate}"
}

say() { echo "$(date +%s.%3N) $*"; }

# scheduler NAME VERSION
declare -A pids
scheduler() {
  say "$1 starts, as version $2"
  kube-scheduler --kubeconfig="$KUBECONFIG" --secure-port=0 --emulated-version="$2" $gate \
    &> >(grep --line-buffered -oE 'successfully acquired|failed to renew' | while read -r line; do say "$1: $line"; done) &
  pids[$1]=$!
}

crash() {
  say "$1 is killed"
  kill -9 "${pids[$1]}"
}

lease() { kubectl -n kube-system get lease --field-selector=metadata.name=kube-scheduler "$@"; }

compare_elections() {
  # shellcheck disable=SC2016 # It is a Go template.
  kubectl -n kube-system get lease --field-selector=metadata.name=kube-scheduler --watch -o go-template --template \
    '{{$s := .spec}}holder {{$s.holderIdentity}}, {{$s.leaseDurationSeconds}}s, preferred {{$s.preferredHolder}}{{"\n"}}' \
    > >(stdbuf -oL uniq | while read -r line; do say "Lease: $line"; done) &
  scheduler a 1.34 && sleep 3
  scheduler b 1.34 && sleep 17
  crash a && sleep 40
  scheduler c 1.33
  until [[ -n $(lease -o 'jsonpath={..preferredHolder}') ]]; do sleep 0.2; done
  crash c && sleep 50
  scheduler d 1.34 && sleep 20
  scheduler e 1.33 && sleep 40
}

start_cluster >/dev/null
compare_deployments >deployments &
deployments=$!
compare_elections
wait "$deployments"
cat deployments
