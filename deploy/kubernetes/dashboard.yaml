apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamer-dashboard
spec:
  replicas: 1
  selector:
    matchLabels: {app: streamer-dashboard}
  template:
    metadata:
      labels: {app: streamer-dashboard}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service named streamer would set STREAMER_PORT
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: dashboard
          image: streamer
          args: [serve]
          envFrom:
            - configMapRef: {name: streamer}
            - secretRef: {name: streamer}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          env:
            - {name: STREAMER_HOST, value: 0.0.0.0}
            - {name: STREAMER_PORT, value: "8000"}
          ports:
            - {name: http, containerPort: 8000}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          # Not /healthz: while the clock stands or Redis is full, the dashboard says so and still takes deletions.
          readinessProbe:
            tcpSocket: {port: http}
          livenessProbe:
            tcpSocket: {port: http}
            initialDelaySeconds: 60
---
apiVersion: v1
kind: Service
metadata:
  name: streamer-dashboard
spec:
  selector: {app: streamer-dashboard}
  ports:
    - {name: http, port: 8000, targetPort: http}
