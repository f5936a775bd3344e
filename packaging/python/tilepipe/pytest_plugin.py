"""Runs a suite on tilepipe if `--tilepipe` or the setting `tilepipe = true` asks for it."""

from __future__ import annotations

import pytest

import tilepipe

HELP = "make tilepipe the only Vulkan driver"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--tilepipe", action="store_true", help=HELP)
    parser.addini("tilepipe", HELP, type="bool", default=False)


def is_wanted(config: pytest.Config) -> bool:
    return bool(config.known_args_namespace.tilepipe or config.getini("tilepipe"))


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # This is the last moment before a conftest.py may open a device.
    if is_wanted(early_config):
        tilepipe.select()


def pytest_report_header(config: pytest.Config) -> list[str]:
    return [f"Vulkan driver: {tilepipe.manifest()}"] if is_wanted(config) else []
