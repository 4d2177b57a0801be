"""The names that other releases of Apache TVM use, laid over ours from outside.

`_table` and `_relay_names` list them all. Nothing here is imported by its own path, and nothing
depends on it.
"""

from tvm.compat import _relay_names
from tvm.compat._table import TABLE

TABLE.pop("tvm.compat._relay")
TABLE.pop("tvm.compat._relay.nn")
for _owner, _names in _relay_names.ROWS.items():
    TABLE.setdefault(_owner, {}).update(_names)
