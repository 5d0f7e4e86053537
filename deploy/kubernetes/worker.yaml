apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamer-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: streamer-worker}
  template:
    metadata:
      labels: {app: streamer-worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service named streamer would set STREAMER_PORT
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: streamer
          args: [worker]
          envFrom:
            - configMapRef: {name: streamer}
            - secretRef: {name: streamer}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          env:
            - {name: STREAMER_METRICS_HOST, value: 0.0.0.0}
            - {name: STREAMER_METRICS_PORT, value: "9464"}
          ports:
            - {name: metrics, containerPort: 9464}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 3Gi} # one worker also runs the clustering process
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          # Not /healthz: a restart does not help a worker that waits for Redis, and a stuck one exits by itself.
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            initialDelaySeconds: 30
            timeoutSeconds: 10
            failureThreshold: 6
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: streamer-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: streamer-worker}
