def test_version_names_the_instruction_set(spinet):
    assert spinet("--version").stdout.startswith("spinet 0.")


def test_bad_usage_exits_with_2(spinet):
    assert "subcommand" in spinet.refusal()
    assert "--help" in spinet.refusal("frobnicate")
    assert "no subcommand 'trian', only train, predict" in spinet.refusal("trian", "data.csv")
