import warnings

from sklearn.utils.parallel import delayed

from fecli.models.threads import suppress_warnings


def test_scikit_learn_stays_quiet_while_another_fit_has_emptied_the_filters():
    with warnings.catch_warnings(record=True) as shown, suppress_warnings(), suppress_warnings():
        warnings.resetwarnings()
        delayed(int)()[0]()  # it warns that it was given no filters
        warnings.warn("from elsewhere", stacklevel=1)
    assert [str(each.message) for each in shown] == ["from elsewhere"]
