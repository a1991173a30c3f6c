"""The Jobs that back up, restore and migrate data. The driver and the schedule run the same."""
