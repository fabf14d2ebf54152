# Runs the nightly suite in four shards. A pod has no Docker, so the real servers
# are local processes. Set the image to the one built from deploy/Dockerfile, and
# when the Job has ended, apply report-job.yaml.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: zkhavoc-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: zkhavoc-nightly
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A pod that is evicted or killed is replaced, and the new one resumes its shard.
  backoffLimitPerIndex: 2
  podReplacementPolicy: Failed
  activeDeadlineSeconds: 7200
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
      containers:
        - name: shard
          image: zkhavoc
          env:
            # The same as completions.
            - name: SHARDS
              value: "4"
            - name: JOB
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
          workingDir: /results
          command:
            - sh
            - -ec
            - |
              mkdir -p "$JOB"
              ln -sfn "$JOB" latest
              # Only the first pod can make this link, so all have its date.
              ln -s "$(date -u +%F)" "$JOB/date" 2>/dev/null || true
              shard=$((JOB_COMPLETION_INDEX + 1))
              trap 'kill $!; wait $!' TERM
              zkhavoc suite nightly --backend local --budget 30m --resume \
                --shard "$shard/$SHARDS" --date "$(readlink "$JOB/date")" --out "$JOB/shards/$shard" &
              # Unmet (1) and undecided (3) are results, for the report to judge.
              wait $! || case $? in 1 | 3) ;; *) exit 2 ;; esac
          # A throttled server suffers pauses that are in no plan, so CPU has no limit.
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: zkhavoc-results
