# The config of the worker in docker-compose.yml. Edits take effect at once.
notify:
  # Notices go to a file in the worker's volume. Add a channel that reaches you.
  - name: file
    command: cat >> "$ROUSE_HOME/notices.jsonl"

fleet:
  queues: [rouse]
  # The programs that a task from Temporal may run. "*" allows any.
  allow: [echo, sleep]
