"""Open a causal Hugging Face model, by name or folder. None of the model's own code is run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.extras import require


@contextmanager
def _loading(name: str) -> Iterator[Any]:
    """Yield the `transformers` module, and turn any failure to load `name` into a plain error."""
    require("a Hugging Face model", "pretrained", "transformers")
    import transformers

    transformers.utils.logging.disable_progress_bar()
    try:
        yield transformers
    except DFSTError:
        raise
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        if Path(name).exists():
            raise BadInput(f"{name} holds no causal model that can be loaded: {cause}") from None
        raise DFSTError(
            f"the model {name} cannot be downloaded, and is no folder here; check its name and "
            f"the connection, or save it in a folder and name that ({cause})"
        ) from None


def open_causal(name: str) -> tuple[Any, Any]:
    """The model's config and tokenizer, without its weights. Raises `BadInput` if not causal."""
    with _loading(name) as library:
        config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
        # Encoders have a causal head in the library too, but it looks ahead unless told not to.
        encoder = type(config) in library.MODEL_FOR_MASKED_LM_MAPPING
        encoder = encoder and not getattr(config, "is_decoder", False)
        if encoder or type(config) not in library.MODEL_FOR_CAUSAL_LM_MAPPING:
            raise BadInput(f"{name} is a {config.model_type} model, which is not a causal one")
        return config, library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def causal_network(name: str, config: Any = None, **options: Any) -> Any:
    """The network with its published weights or, if `config` is given, with random ones."""
    with _loading(name) as library:
        causal, options["trust_remote_code"] = library.AutoModelForCausalLM, False
        if config is None:
            return causal.from_pretrained(name, use_safetensors=True, **options)
        return causal.from_config(config, **options)
