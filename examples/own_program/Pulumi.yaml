name: own-program
description: One of repot's components, in a Pulumi program of your own
runtime: python
