# A live stream on this host, whose writer is at most two steps ahead.
- IO: simulation
  Engine:
    Type: SST
    NetworkInterface: 127.0.0.1
    QueueLimit: 2
    QueueFullPolicy: Block

- IO: analysis
  Engine:
    Type: SST
    NetworkInterface: 127.0.0.1
    OpenTimeoutSecs: 30
