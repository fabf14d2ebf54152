# Merges the shards of the latest zkhavoc-nightly Job into latest/report on the
# volume. This Job succeeds only if every expectation was met.
apiVersion: batch/v1
kind: Job
metadata:
  name: zkhavoc-report
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
      containers:
        - name: report
          image: zkhavoc
          workingDir: /results
          args: [report, latest/shards, --out, latest/report, --exit-code]
          securityContext:
            allowPrivilegeEscalation: false
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: zkhavoc-results
