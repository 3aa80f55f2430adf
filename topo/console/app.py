"""A command group that finds its commands by name, and turns every fault into one message."""

import importlib
import os
import pkgutil
import sys
import warnings
from contextlib import suppress
from typing import Any, NoReturn

import click

from topo.console.bars import CommandBars
from topo.console.interrupts import prompt_interrupts
from topo.console.output import notice
from topo.errors import GraphWarning
from topo.runtime import reporting


def command_group(package: str, description: str) -> click.Group:
    """Return the group of the `command` in each public module of `package`."""
    group = _Group(
        package.split(".")[0],
        help=description,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    group.package = package
    return click.version_option(package_name="topo-dynamics")(group)


class _Group(click.Group):
    package: str

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(sys.modules[self.package].__path__)
        return [module.name for module in modules if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{self.package}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings(), reporting(CommandBars()), prompt_interrupts():
                warnings.simplefilter("always", GraphWarning)
                warnings.showwarning = lambda message, *_, **__: notice(f"Note: {message}")
                super().invoke(ctx)
                sys.stdout.flush()
        except KeyboardInterrupt:
            _stop("Interrupted.", 130)
        except BrokenPipeError:
            _discard_output()
            sys.exit(141)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            _discard_output()
            _stop(f"Error: {place}{error.strerror or error}", 2)
        except MemoryError:
            _stop("Error: this machine ran out of memory", 2)
        except ValueError as error:
            _stop(f"Error: {error}", 2)
        except SystemError as error:  # how Ctrl-C surfaces from igraph and from numba
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__ or cause.__context__
            if not isinstance(cause, KeyboardInterrupt):
                raise
            _stop("Interrupted.", 130)


def _stop(message: str, status: int) -> NoReturn:
    notice(message)
    sys.exit(status)


def _discard_output() -> None:
    """Keep Python from failing again, at exit, to flush what could not be written."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
