from reform.anchor.rule import RULE_FILE, PriorRule


def test_the_rule_is_written_as_it_is_read(tmp_path):
    PriorRule.load(RULE_FILE).save(tmp_path / "rule.json")
    assert (tmp_path / "rule.json").read_text() == RULE_FILE.read_text()
