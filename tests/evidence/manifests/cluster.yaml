apiVersion: v1
kind: Pod
metadata: {name: kube-scheduler, namespace: kube-system}
spec:
  containers:
    - name: kube-scheduler
      image: kube-scheduler:v1.34.3
      command: [kube-scheduler, --leader-elect=true]
---
apiVersion: v1
kind: Pod
metadata: {name: kube-controller-manager, namespace: kube-system}
spec:
  containers:
    - name: kube-controller-manager
      image: kube-controller-manager:v1.34.3
      command:
        - kube-controller-manager
        - --leader-elect-lease-duration=25s
        - --leader-elect-renew-deadline=20s
---
apiVersion: v1
kind: List
items:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: cilium-operator, namespace: kube-system}
    spec:
      replicas: 2
      template:
        spec:
          containers:
            - name: operator
              image: cilium/operator-generic:v1.19.2
              volumeMounts: [{name: config, mountPath: /config}]
          volumes: [{name: config, configMap: {name: cilium-config}}]
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: cilium-config, namespace: kube-system}
    data:
      leader-election-lease-duration: 30s
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: till, namespace: shop}
    spec:
      template:
        spec:
          containers: [{name: till, image: "till:2.0"}]
  - apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata: {name: till, namespace: shop}
    spec: {holderIdentity: till-6c7d8f9b4-q2x8n_1, leaseDurationSeconds: 15}
