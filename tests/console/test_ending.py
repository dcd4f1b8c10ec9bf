from vidence.console import Remarks
from vidence.pipeline.ending import WARNINGS_PER_RULE, _warnings


def test_many_warnings_of_one_rule_hide_none_of_another_and_say_where_the_rest_are():
    unread = Remarks(warnings=[f"video {number}" for number in range(WARNINGS_PER_RULE + 3)])
    shown = list(_warnings([("extract", unread), ("cuts", unread), ("refit", Remarks(warnings=["skipped"]))]))
    assert shown == [*unread.warnings[:-3], "... and 3 more, in the logs of the rule extract", "skipped"]
