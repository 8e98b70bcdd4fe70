"""The distribution's own commands print and do on CNW what they print and do on the host."""

import os
import shlex
import stat

import pytest

from conftest import only, run

pytestmark = only("cnw-gp")

ENVIRONMENT = {"LC_ALL": "C", "TZ": "UTC", "TMPDIR": "/tmp"}
INPUT = "pear 3\napple 10\npear 3\nfig 2\n"
QUICK = """
    cat words - absent
    cp -a tree copy
    mv copy/inner moved
    ln -sr words tree/again
    install -D -m 640 words deep/er/words
    mkfifo -m 600 fifo
    touch -d @1000000000 words
    truncate -s 5 moved/leaf
    dd if=numbers of=part bs=1000 skip=3 count=4 conv=fsync status=none
    split -n 3 numbers piece
    sort --parallel=2 -S 64K -rn numbers -o sorted
    tac
    tee teed
    tail -n 2 sorted
    sha256sum numbers part
    wc words numbers
    ls -lR --time-style=+ tree
    stat -c '%n %s %a %h %F %U %Y' words
    du -s --apparent-size tree
    realpath --relative-to=. tree/soft
    chmod -R go-rx copy
    rm -r deep
    date -d @1000000000
    id -u
"""
REST = """
    arch
    b2sum words
    base32 words
    base64 words
    basename a/b.c .c
    basenc --base16 words
    chgrp --reference=numbers words
    chown -R --reference=numbers tree
    cksum numbers
    comm --nocheck-order words words
    cp --sparse=always numbers sparse
    cp -a /usr/bin/cp own
    cp words /dev/stdout
    csplit numbers 100 200
    cut -d ' ' -f 2
    dd if=numbers of=direct bs=4096 oflag=direct status=noxfer
    df --output=target .
    dir tree
    dircolors -b
    dirname a/b
    echo -e 'a\\tb'
    env -i A=b
    expand words
    expr 6 * 7
    factor 600851475143
    false
    fmt -w 10 words
    fold -w 3 words
    head -c 20 numbers
    join words words
    link words linked
    md5sum words
    mkdir -p one/two/three
    mknod node p
    mktemp -p absent
    nl words
    numfmt --to=iec 1048576
    od -A x -t x1z words
    paste words words
    pathchk -p a/b
    pr -t -2 words
    printenv TZ
    printf '%5.2f\\n' 3.14159
    ptx words
    readlink tree/soft
    rmdir -p one/two/three
    seq -w 8 11
    sha1sum words
    sha512sum words
    shred -n 1 -z -u linked
    shuf -n 3 --random-source=numbers numbers
    sleep 0.01
    sum numbers
    sync numbers
    sync -f numbers
    test -d tree
    tr a-z A-Z
    true
    tsort
    tty
    uname -s
    unexpand -a words
    uniq -c
    unlink sparse
    vdir --time-style=+ tree
    whoami
"""


def furnish(folder):
    (folder / "tree" / "inner").mkdir(parents=True)
    (folder / "tree" / "inner" / "leaf").write_text("green leaf\n")
    (folder / "tree" / "soft").symlink_to("inner/leaf")
    (folder / "words").write_text(INPUT)
    (folder / "numbers").write_text("".join(f"{n * 7919 % 10007}\n" for n in range(10000)))
    return folder


def contents(folder):
    def described(path):
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return path.readlink()
        return mode, path.read_bytes() if stat.S_ISREG(mode) else None

    return {os.fspath(path.relative_to(folder)): described(path) for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "commands",
    [pytest.param(QUICK, id="quick"), pytest.param(REST, id="rest", marks=pytest.mark.slow)],
)
def test_commands_do_what_they_do_on_the_host(yod, tmp_path, commands):
    host, node = furnish(tmp_path / "host"), furnish(tmp_path / "node")
    options = {"env": ENVIRONMENT, "input": INPUT}
    expected, found = {}, {}
    for line in commands.strip().splitlines():
        name, *arguments = shlex.split(line)
        command = [f"/usr/bin/{name}", *arguments]
        there, here = run(command, cwd=host, **options), yod(*command, cwd=node, **options)
        verdict = f"yod: rank 0 exited with status {there.returncode}\n" if there.returncode else ""
        expected[line] = (there.returncode, there.stdout, there.stderr)
        found[line] = (here.returncode, here.stdout, here.stderr.removesuffix(verdict))
    assert found == expected
    assert sum(status != 0 for status, _, _ in expected.values()) <= 4
    assert contents(node) == contents(host)
