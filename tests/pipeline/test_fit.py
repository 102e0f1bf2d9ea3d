def test_an_error_names_its_step_if_there_are_several(fecli, write):
    write("p.yaml", "steps: [scale, transform: log]")
    assert "step 2 (transform log): " in fecli("run p.yaml", "a\n1\n2\n3\n", code=1).err
    write("p.yaml", "steps: [scale: {columns: [b]}, impute]")
    assert "step 1 (scale zscore): " in fecli("run p.yaml", "a\n1\n2\n", code=2).err
    assert "step" not in fecli("transform -m log", "a\n-1\n2\n", code=1).err
