from copy import deepcopy

DEFAULTS = {
    "locale": "en",
    "mail": {"retries": 3, "copy_to": ["audit"], "smtp": {"port": 587, "tls": True}},
    "limits": {"users": 10},
}


def settings_for(*layers):
    """The defaults with each layer on top, such as a plan's and then a tenant's.

    One process serves all tenants, and callers are free to change what they get.
    """
    settings = deepcopy(DEFAULTS)
    for layer in layers:
        _merge(settings, layer)
    return settings


def _merge(section, layer):
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(section.get(key), dict):
            _merge(section[key], value)
        else:
            section[key] = value
