# Two frontends and three retrievers, in the namespace `pagetext`. docs/deploying.md makes the secrets.
apiVersion: v1
kind: Service
metadata: {name: retriever, namespace: pagetext}
spec:
  clusterIP: None
  # Frontends probe retrievers themselves, and sooner than DNS would tell them.
  publishNotReadyAddresses: true
  selector: {app: pagetext-retriever}
  ports: [{name: https, port: 8100}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: retriever, namespace: pagetext}
spec:
  serviceName: retriever
  replicas: 3
  podManagementPolicy: Parallel
  minReadySeconds: 5
  selector: {matchLabels: {app: pagetext-retriever}}
  template:
    metadata: {labels: {app: pagetext-retriever}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: retriever
          image: pagetext:0.4.0
          args: [retriever, --host, 0.0.0.0]
          envFrom:
            - secretRef: {name: token}
            # PAGETEXT_OBJECT_STORE and the AWS_* variables.
            - secretRef: {name: object-store, optional: true}
          env:
            - {name: PAGETEXT_TLS_CERT_FILE, value: /etc/pagetext/retriever.pem}
            - {name: PAGETEXT_TLS_KEY_FILE, value: /etc/pagetext/retriever.key}
            - {name: PAGETEXT_EXTRACTORS, value: "2"}
          ports: [{containerPort: 8100}]
          # An older data dir is migrated before the port opens. This holds off the other probes for up to an hour.
          startupProbe:
            {httpGet: {path: /healthz, port: 8100, scheme: HTTPS}, periodSeconds: 5, failureThreshold: 720, timeoutSeconds: 4}
          readinessProbe: {httpGet: {path: /readyz, port: 8100, scheme: HTTPS}, periodSeconds: 5, timeoutSeconds: 4}
          livenessProbe: {httpGet: {path: /healthz, port: 8100, scheme: HTTPS}, failureThreshold: 9, timeoutSeconds: 4}
          resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 3Gi}}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/pagetext}
            - {name: tmp, mountPath: /tmp}
            - {name: files, mountPath: /etc/pagetext, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: files
          secret:
            secretName: files
            items: [{key: retriever.pem, path: retriever.pem}, {key: retriever.key, path: retriever.key}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 12Gi}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: retriever, namespace: pagetext}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: pagetext-retriever}}
---
apiVersion: v1
kind: Service
metadata: {name: frontend, namespace: pagetext}
spec:
  selector: {app: pagetext-frontend}
  ports: [{name: http, port: 80, targetPort: 8000}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: frontend, namespace: pagetext}
spec:
  replicas: 2
  selector: {matchLabels: {app: pagetext-frontend}}
  template:
    metadata: {labels: {app: pagetext-frontend}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      securityContext: {runAsNonRoot: true, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: frontend
          image: pagetext:0.4.0
          args: [frontend, --host, 0.0.0.0]
          envFrom: [{secretRef: {name: token}}]
          env:
            - {name: PAGETEXT_TIER_CA_FILE, value: /etc/pagetext/ca.pem}
            - {name: PAGETEXT_CLIENTS_FILE, value: /etc/pagetext/clients.toml}
            - name: PAGETEXT_RETRIEVERS
              value: >-
                r0=https://retriever-0.retriever.pagetext.svc:8100,
                r1=https://retriever-1.retriever.pagetext.svc:8100,
                r2=https://retriever-2.retriever.pagetext.svc:8100
          ports: [{containerPort: 8000}]
          startupProbe: {httpGet: {path: /healthz, port: 8000}, periodSeconds: 2, failureThreshold: 60, timeoutSeconds: 2}
          readinessProbe: {httpGet: {path: /readyz, port: 8000}, periodSeconds: 5, timeoutSeconds: 4}
          livenessProbe: {httpGet: {path: /healthz, port: 8000}, failureThreshold: 9, timeoutSeconds: 4}
          # The port closes at SIGTERM, so the Service needs a moment to stop sending requests first.
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
          resources: {requests: {cpu: 500m, memory: 384Mi}, limits: {memory: 1Gi}}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/pagetext}
            - {name: tmp, mountPath: /tmp}
            # With a subPath, a changed clients.toml would never arrive.
            - {name: files, mountPath: /etc/pagetext, readOnly: true}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: files
          secret:
            secretName: files
            items: [{key: ca.pem, path: ca.pem}, {key: clients.toml, path: clients.toml}]
