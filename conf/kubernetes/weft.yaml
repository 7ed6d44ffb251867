# A master and three workers. docs/installing.md says how to make the two Secrets, and what to change.
apiVersion: v1
kind: ConfigMap
metadata:
  name: weft
data:
  weft.conf: |
    weft.master = weft-master:8032
    weft.hdfs.root = /data
---
# Job input and output. Its storage class must let every worker mount it, as NFS does.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: weft-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 100Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: weft-master
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: weft, app.kubernetes.io/component: master}
  ports:
    - {name: rpc, port: 8032}
    - {name: status, port: 8088}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: weft-master
spec:
  serviceName: weft-master
  replicas: 1 # there is no standby
  selector:
    matchLabels: {app.kubernetes.io/name: weft, app.kubernetes.io/component: master}
  template:
    metadata:
      labels: {app.kubernetes.io/name: weft, app.kubernetes.io/component: master}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service named weft-... would set WEFT_ variables
      securityContext:
        runAsNonRoot: true
        runAsUser: 8032
        runAsGroup: 8032
        fsGroup: 8032
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: master
          image: weft:local
          args: [weft, master, --state, /var/lib/weft/state/master, --listen, "0.0.0.0:8032",
                 --status, "0.0.0.0:8088", --status-url, "https://127.0.0.1:8088"]
          env:
            - {name: WEFT_SECRET_FILE, value: /var/lib/weft/secret/secret}
          ports:
            - {name: rpc, containerPort: 8032}
            - {name: status, containerPort: 8088}
          readinessProbe:
            httpGet: {path: /healthz, port: status, scheme: HTTPS}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: status, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/weft}
            - {name: secret, mountPath: /var/lib/weft/secret}
            - {name: state, mountPath: /var/lib/weft/state}
            - {name: data, mountPath: /data}
      volumes:
        - {name: settings, configMap: {name: weft}}
        - {name: secret, secret: {secretName: weft-secret, defaultMode: 288}} # 0440
        - {name: data, persistentVolumeClaim: {claimName: weft-data}}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: weft-worker
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: weft, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: weft, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 600 # SIGTERM lets running work finish
      securityContext:
        runAsUser: 0 # no other uid is given capabilities
        runAsGroup: 0
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: weft:local
          args: [weft, worker, --scratch, /var/lib/weft/scratch, --listen, "0.0.0.0:8042",
                 --advertise, "$(POD_IP):8042"]
          env:
            - {name: WEFT_SECRET_FILE, value: /var/lib/weft/worker-token/token}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
          ports:
            - {name: shuffle, containerPort: 8042}
          readinessProbe:
            tcpSocket: {port: shuffle}
          # The worker offers its limits: a slot for each core, and all of the memory.
          resources:
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [SETUID, SETGID, KILL]} # to run each job as its user
          volumeMounts:
            - {name: settings, mountPath: /etc/weft}
            - {name: token, mountPath: /var/lib/weft/worker-token}
            - {name: scratch, mountPath: /var/lib/weft/scratch}
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /data}
      volumes:
        - {name: settings, configMap: {name: weft}}
        - {name: token, secret: {secretName: weft-worker-token, defaultMode: 256}} # 0400
        - {name: scratch, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: data, persistentVolumeClaim: {claimName: weft-data}}
