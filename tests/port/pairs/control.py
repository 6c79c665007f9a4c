# %% Branches
total = 0
for k in range(10, 0, -2):
    if k > 6 and total < 100:  # the large ones count twice
        total += 2 * k
    elif k == 4:
        continue
    else:
        total += k

# %% Switch
for k in [1, 3]:
    if k == 1:
        print("one")
    elif k in (2, 3):
        print("a few")
    else:
        print("many")

# %% A loop that tests last
steps = 0
while True:
    steps += 1
    if steps**2 > total:
        break
