import autonsga


def wells(x):
    return (x**2).sum(), ((x - 1) ** 2).sum()


problem = autonsga.Problem(wells, [(-9, 9)] * 3)
