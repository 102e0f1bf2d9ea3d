import yaml

from fecli.config.yaml_file import as_settings, entries, load_yaml


def test_a_list_of_merges_agrees_with_pyyaml(write):
    text = "a: &a {x: p, y: q}\nb: &b {y: r, z: s}\nc: {x: t, <<: [*a, *b]}\n"
    path = write("p.yaml", text)
    assert as_settings(entries(load_yaml(path), path), path)["c"].value == yaml.safe_load(text)["c"]


def test_the_home_of_no_user(fecli, write):
    write("p.yaml", "input: ~no-such-user/x.csv\nsteps: [scale]\n")
    assert "~no-such-user/x.csv: no such file" in fecli("run p.yaml", code=1).err
