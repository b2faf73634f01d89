base: &base {server: "https://[::1]", insecure-skip-tls-verify: true}
current-context: a
clusters: [{name: c, cluster: {<<: *base}}]
contexts: [{name: a, context: {cluster: c, user: u}}]
users:
- name: u
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: ./plugin
      args: [token, --json]
      env: [{name: A, value: b}]
      interactiveMode: Never
