"""Compiles the board's files into the definition of BoardAssets()."""

_CONTENT_TYPES = {
    "css": "text/css; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "js": "text/javascript; charset=utf-8",
    "svg": "image/svg+xml",
}

_HEAD = """\
#include "server/transport/board/assets.h"
std::span<const erun::status::Asset> erun::status::BoardAssets() {
static constexpr Asset kAssets[] = {
"""

_TAIL = """\
};
return kAssets;
}
"""

# Takes the output, the head and the tail, then a file, a path and a type for
# each asset. A body becomes one raw string literal.
_COMMAND = """
exec >"$1"
printf %s "$2"
tail=$3
shift 3
while (($#)); do
  printf '{"%s", "%s", R"asset(' "$2" "$3"
  cat "$1"
  echo ')asset"},'
  shift 3
done
printf %s "$tail"
"""

def _embed_assets_impl(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".cc")
    arguments = [out.path, _HEAD, _TAIL]
    for file in ctx.files.srcs:
        path = "/" + file.basename.removesuffix("index.html")
        arguments += [file.path, path, _CONTENT_TYPES[file.extension]]
    ctx.actions.run_shell(
        inputs = ctx.files.srcs,
        outputs = [out],
        command = _COMMAND,
        arguments = arguments,
        mnemonic = "EmbedAssets",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]))]

embed_assets = rule(
    implementation = _embed_assets_impl,
    attrs = {
        "srcs": attr.label_list(
            allow_files = ["." + extension for extension in _CONTENT_TYPES],
            doc = "Text files, each served as /NAME, and index.html as /.",
        ),
    },
)
