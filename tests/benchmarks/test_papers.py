from benchmarks import papers
from benchmarks.papers_data import yale_subsets
from nearspan import datasets


def test_table_5_is_built_from_any_folder_of_faces(tmp_path, capsys):
    for subject in range(10):
        (folder := tmp_path / "ar" / f"p{subject}").mkdir(parents=True)
        for take in range(6):
            datasets.face(subject, take).save(folder / f"{take}.png")
    papers.table_5(tmp_path, 2)
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("| ")]
    assert [(row[0], len(row)) for row in rows] == [("Classifier", 6), ("NN", 6), ("SRC", 6), ("LRC", 6)]
    assert rows[3][5].endswith("(92.5)") and float(rows[3][5].strip("*").split()[0]) > 50


def test_table_5_says_so_where_there_is_no_ar_set(tmp_path, capsys):
    papers.table_5(tmp_path, 2)
    assert "Not run" in capsys.readouterr().out


def test_yale_subsets_follow_the_angle_between_lamp_and_camera():
    names = ["P00A+000E+00", "P00A-020E+10", "P00A+035E-20", "P00A+050E-40", "P00A+110E+15"]
    assert yale_subsets(names).tolist() == [1, 2, 3, 4, 5]
