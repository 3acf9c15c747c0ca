import pytest

from consistency.cli.main import run

TABLE = "colour,size,fate\nred,1,drop\nred,5,keep\nblue,6,drop\nred,7,keep\ngreen,2,drop\n"


@pytest.fixture
def predict(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def predict(rows, *flags, table=TABLE, check=("--class", "conjunction")):
        (tmp_path / "t.csv").write_text(table)
        (tmp_path / "new.csv").write_text(rows)
        run(["check", "t.csv", "--certificate", "c.json", *check])
        capsys.readouterr()
        return run(["predict", "c.json", "new.csv", *flags]), *capsys.readouterr()

    return predict


def test_columns_are_matched_by_name(predict):
    assert predict("size,extra,colour\n6,x,red\n1,y,red\n,z,red\n") == (
        0,
        "prediction\nkeep\ndrop\ndrop\n",
        "",
    )


def test_an_unseen_category_is_named_on_stderr(predict):
    code, out, err = predict("colour,size\nmauve,1\n")
    assert (code, out) == (0, "prediction\ndrop\n") and '"mauve"' in err


def test_one_against_the_rest_gives_true_and_false(predict):
    table, flags = "x,kind\n2,a\n5,b\n9,c\n", ("--class", "box", "--positive", "b")
    assert predict(table, table=table, check=flags)[1] == "prediction\nfalse\ntrue\nfalse\n"


def test_output_file(predict, tmp_path):
    assert predict("red,7\n", "-o", "out.csv") == (0, "", "")
    assert (tmp_path / "out.csv").read_text() == "prediction\nkeep\n"
    assert predict("red,7\n", "-o", "new.csv")[0] == 2 and (tmp_path / "new.csv").read_text() == "red,7\n"


def test_refusals(predict, capsys):
    code, out, err = predict("colour\nred\n")
    assert (code, out) == (2, "") and '"size"' in err
    code, _, err = predict("red,7\n", table=TABLE + "red,7,drop\n")
    assert code == 2 and "holds no rule" in err
    assert run(["predict", "t.csv", "new.csv"]) == 2 and "not a certificate" in capsys.readouterr().err
