import json
import zipfile

from tests.support.pictures import picture


def test_a_rosters_leavers_are_named_and_retired_on_request(api, run, write):
    name = api.gallery().name
    write({f"badges/{stem}.png": picture("face_crop", n, 0) for n, stem in enumerate(["42", "43"])})
    write({"march.csv": b"No,A,B\n42,Ada,King\n43,Bram,Smit\n", "april.csv": b"No,A,B\n42,Ada,King\n44,Cy,Young\n"})
    march = f"enroll {name} badges --roster march.csv --subject-column No"
    april = f"import {name} --roster april.csv --subject-column No"
    assert "Joined: Ada King (42), Bram Smit (43)" in run(f"{march} --name-column A --name-column B").output
    offer = run(april).output
    assert "not retired: Bram Smit (43)" in offer and "--retire-leavers" in offer
    assert "--yes" in run(f"{april} --retire-leavers", 2).output
    assert "Retired 1 leaver." in run(f"{april} --retire-leavers --yes").output
    assert "with --readmit" in run(march).output
    assert "Enrolled 1 sample" in run(f"{march} --readmit").output

    assert "--yes" in run(f"subject set {name} 42 --expires 2020-01-01", 2).output
    assert "Expires: 2999-01-01" in run(f"subject set {name} 42 --display-name Addie --expires 2999-01-01").output
    assert "Addie (42)" in run(f"classify {name} badges/42.png --false-match-rate 1").output
    run(f"subject export {name} 42 ada.zip --timezone Europe/Berlin")
    assert "Addie" in zipfile.ZipFile("ada.zip").read("index.html").decode()
    run(f"subject retire {name} 42 --yes")
    assert [one["sample_count"] for one in json.loads(run(f"subject list {name} --json").stdout)] == [0, 1, 0]
    assert "retired" in run(f"subject list {name}").output
