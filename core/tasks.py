from core import clock, limits, mail, processes
from core.scheduler import every

every(3600)(mail.tidy)
every(3600)(processes.forget_silent)
every(60)(limits.delete_misdated_cache_entries)
every(60)(clock.record_current_time)
