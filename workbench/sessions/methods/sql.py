"""The methods of `sql`."""

from workbench.analyses.sql import Sql
from workbench.core.result import Result
from workbench.sessions.methods.text import MethodsText


def describe(methods: MethodsText, options: Sql, result: Result) -> None:
    methods.say("The table was computed with an SQL query, which is given in the appendix.")
