name: probe
runtime: python
