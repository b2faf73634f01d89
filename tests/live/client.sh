# shellcheck shell=bash
# A Kubernetes client for the tests' programs: plain HTTP/1.1 from bash.

LEASES=/apis/coordination.k8s.io/v1/namespaces/shop/leases

# send METHOD PATH [BODY]: leaves the response to be read from descriptor 5.
send() {
  local body=${3:-}
  exec 5<>"/dev/tcp/127.0.0.1/${SERVER##*:}"
  printf '%s %s HTTP/1.1\r\nConnection: close\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s' \
    "$1" "$2" "${TOKEN:-$(<"$TOKEN_FILE")}" "${#body}" "$body" >&5
}

# ask METHOD PATH [BODY]: prints the response on one line.
ask() {
  send "$@"
  echo "$1 -> $(tr -s '\r\n' ' ' <&5)"
}

# lease HOLDER [VERSION]
lease() {
  printf '{"metadata":{"name":"lock","resourceVersion":"%s"},"spec":{"holderIdentity":"%s"}}' \
    "${2:-}" "$1"
}

create() { ask POST "$LEASES" "$(lease "$1")"; }
update() { ask PUT "$LEASES/lock" "$(lease "$1" "$2")"; }
get() { ask GET "$LEASES/lock"; }

# watch VERSION
watch() { send GET "$LEASES?watch=true&fieldSelector=metadata.name%3Dlock&resourceVersion=$1"; }

idle() { sleep 1000; }
