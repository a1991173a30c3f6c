"""`ci` generates the files with which a CI service or a CronJob runs repot."""
