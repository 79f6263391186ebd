description: ordinary development, with the user's toolchains and no network
extends: []

files:
  # Programs and downloads only. The credentials that sit beside them, such as
  # ~/.cargo/credentials.toml and ~/.m2/settings.xml, stay out.
  read:
    - /opt
    - /nix/store
    - /home/linuxbrew/.linuxbrew
    - ~/.local/bin
    - ~/.local/lib
    - ~/.local/include
    - ~/bin
    # Go
    - $GOROOT
    - $GOMODCACHE
    - $GOPATH/bin
    - $GOPATH/pkg/mod
    - ~/go/bin
    - ~/go/pkg/mod
    - ~/sdk
    # Rust
    - $RUSTUP_HOME
    - $CARGO_HOME/bin
    - $CARGO_HOME/registry
    - ~/.rustup
    - ~/.cargo/bin
    - ~/.cargo/registry
    # Node
    - $NVM_DIR/versions
    - ~/.nvm/versions
    - ~/.volta/bin
    - ~/.volta/tools
    - ~/.bun/bin
    - ~/.deno/bin
    # Python
    - $PYENV_ROOT
    - ~/.pyenv
    - $XDG_DATA_HOME/uv/python
    - $XDG_DATA_HOME/uv/tools
    - $XDG_DATA_HOME/pipx/venvs
    # Others
    - $JAVA_HOME
    - ~/.sdkman/candidates
    - ~/.rbenv
    - ~/.asdf
    - $XDG_DATA_HOME/mise

env:
  pass:
    - PATH
    - USER
    - LOGNAME
    - SHELL
    # The terminal, the locale and the time zone
    - TERM
    - COLORTERM
    - NO_COLOR
    - LANG
    - LANGUAGE
    - LC_*
    - TZ
    # The toolchains' own, but none that can hold a password, as GOPROXY can
    - AR
    - CC
    - CXX
    - CFLAGS
    - CPPFLAGS
    - CXXFLAGS
    - LDFLAGS
    - PKG_CONFIG_PATH
    - CGO_*
    - GOARCH
    - GOFLAGS
    - GOMODCACHE
    - GOOS
    - GOPATH
    - GOROOT
    - GOTOOLCHAIN
    - CARGO_HOME
    - RUSTFLAGS
    - RUSTUP_HOME
    - RUSTUP_TOOLCHAIN
    - NVM_DIR
    - PYENV_ROOT
    - PYENV_VERSION
    - VIRTUAL_ENV
    - JAVA_HOME
  set:
    # Or else each "git status" would leave a rewritten index in the draft.
    GIT_OPTIONAL_LOCKS: "0"

inherit:
  command_folder: true
  git_identity: true
