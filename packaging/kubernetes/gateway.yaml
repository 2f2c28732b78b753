# NOT RUN: no cluster has applied this file.
#
# Three replicas on PostgreSQL. Build the image, edit ambit.yaml, and then:
#
#   ambit keys new keys.json
#   kubectl create secret generic ambit --from-file keys.json --from-literal database-url=postgres://...
#   kubectl create configmap ambit --from-file ambit.yaml
#   kubectl apply --filename gateway.yaml
apiVersion: v1
kind: Service
metadata: {name: ambit}
spec:
  selector: {app: ambit}
  # Metrics are left out: scrape the pods.
  ports: [{name: mcp, port: 8080}]
  # docs/replicas.md lists the few things that need sticky routing.
---
# Each replica writes its audit log to a volume of its own before a call runs.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ambit}
spec:
  serviceName: ambit
  replicas: 3
  selector:
    matchLabels: {app: ambit}
  template:
    metadata:
      labels: {app: ambit}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: ambit
          image: ambit
          imagePullPolicy: IfNotPresent
          args: [serve, --config, /etc/ambit/ambit.yaml, --log-format, json]
          env:
            - {name: KEY_FILE, value: /run/ambit/keys.json}
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: {name: ambit, key: database-url}
          ports:
            - {name: mcp, containerPort: 8080}
            - {name: metrics, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            # The Service must stop sending requests before the listener closes.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/ambit}
            - {name: keys, mountPath: /run/ambit}
            - {name: state, mountPath: /var/lib/ambit}
      volumes:
        - name: config
          configMap: {name: ambit}
        - name: keys
          secret:
            secretName: ambit
            defaultMode: 0440
            items: [{key: keys.json, path: keys.json}]
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
