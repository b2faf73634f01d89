apiVersion: v1
kind: Config
current-context: work
clusters:
- name: prod
  cluster:
    server: https://127.0.0.1:6443/prefix
    certificate-authority-data: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCg==
    tls-server-name: api.test
contexts:
- name: work
  context: {cluster: prod, user: me, namespace: shop}
users:
- name: me
  user:
    client-certificate: me.crt
    client-key: me.key
    tokenFile: token
