"""Schedules the kernels of a module by rules, ahead of `tvm.compile`."""

from tvm.dlight import cpu, gpu
from tvm.dlight._rules import ApplyDefaultSchedule, ScheduleRule

__all__ = ["ApplyDefaultSchedule", "ScheduleRule", "cpu", "gpu"]
