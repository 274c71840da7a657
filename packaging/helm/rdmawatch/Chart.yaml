apiVersion: v2
name: rdmawatch
description: Watches the InfiniBand and RoCE ports of every node
type: application
version: 0.2.0
appVersion: "0.2.0"
