"""The parcels that carry the user's code to worker processes."""

import sys
from functools import lru_cache
from typing import Any

import cloudpickle

from autonsga.common.errors import UserError
from autonsga.files.usercode import MODULE_PREFIX
from autonsga.parameters.declaration import foreign_declarations


def pack(payload: Any) -> bytes:
    """The payload and the user's own components, also those defined in a notebook."""
    for name, module in list(sys.modules.items()):
        if name.startswith(MODULE_PREFIX):
            cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps((foreign_declarations(), payload))
    except (TypeError, cloudpickle.pickle.PicklingError) as error:
        raise UserError(
            f"the problem cannot be sent to worker processes ({error}). Give it as file.py:name, or use one worker."
        ) from None


@lru_cache(maxsize=64)
def unpack(parcel: bytes) -> Any:
    declarations, payload = cloudpickle.loads(parcel)
    for declaration in declarations:
        declaration.role.add(declaration)
    return payload
