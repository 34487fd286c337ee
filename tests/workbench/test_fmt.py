from tests.workbench.churn import CHURN

UNTIDY = CHURN.replace("\n  and", " AND").replace("\n", "\r\n").encode()


def test_fmt_rewrites_in_place_and_check_does_not(cli, tmp_path):
    (path := tmp_path / "m.rules").write_bytes(UNTIDY)
    assert cli("fmt", path, "--check").code == 1
    assert cli("fmt", path, "--stdout").out == CHURN
    assert path.read_bytes() == UNTIDY
    assert cli("fmt", path).code == 0
    assert path.read_bytes() == CHURN.encode()
    assert cli("fmt", path, "--check").code == 0


def test_a_mistake_in_one_file_leaves_all_as_they_were(cli, tmp_path):
    (tmp_path / "a.rules").write_bytes(UNTIDY)
    (tmp_path / "b.rules").write_text(CHURN.replace("tenure <=", "tenur <="))
    run = cli("fmt", "a.rules", "b.rules")
    assert run.code == 2
    assert "b.rules:21:7" in run.err
    assert (tmp_path / "a.rules").read_bytes() == UNTIDY
