TRAIN = "রহিম\tB-PER\nউদ্দিন\tI-PER\nভোলা\tB-LOC\nগেলেন\tO\n\nভোলা\tB-<script>\nদূরে\tO\n"

TEST = "ভোলা\tB-LOC\n,\tO\nদূরে\tO\n"


def test_check_reports_a_leak_in_the_test_split(write_file, run_cli):
    write_file("train.conll", TRAIN)
    write_file("test.conll", TEST)
    result = run_cli("corpus split --check test.conll train.conll")
    assert (result.exit_code, result.stdout) == (1, "test.conll:1: leak: the sentence is also at train.conll:6\n")
