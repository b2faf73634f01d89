apiVersion: example.com/v1
kind: Widget
metadata: {name: first, namespace: default}
spec: {color: red}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: second, namespace: default}
spec: {color: red}
