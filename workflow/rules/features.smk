# From video files to packs of frame vectors.
#
# {feature}  one of `events.features`
# {role}     train, test or unlabelled
# {bundle}   some of that role's videos, such as 3of8. The order lists their files.
#
# A shard is a small file that says where a bundle's vectors lie in work/_cache/. A pack is a small file that describes
# the vectors of many videos, which lie in a folder of its name.


use rule job as codebook with:
    """Copy the codebook from stored/. If none there fits, first train it by k-means on training videos."""
    input:
        order=order("features.codebook"),
    output:
        codebook="work/{dataset}/codebook/{feature}.npz",
    log:
        "logs/{dataset}/codebook/{feature}.log",
    benchmark:
        "logs/{dataset}/codebook/{feature}.tsv"


use rule job as weights with:
    """Fetch a pretrained encoder's weights, on the machine that has a network."""
    input:
        order=order("features.weights"),
    output:
        weights="work/{dataset}/weights/{feature}.npz",
    log:
        "logs/{dataset}/weights/{feature}.log",
    benchmark:
        "logs/{dataset}/weights/{feature}.tsv"
    localrule: True
    conda:
        "../envs/encoders.yaml"


use rule job as extract with:
    """Decode a bundle of videos, and cache a feature of every sampled frame. The shard lists what was cached."""
    input:
        order=order("features.extract"),
        codebook=every(rules.codebook.output.codebook),  # only features made of words have one
    output:
        shard="work/{dataset}/extract/{feature}.{role}.{bundle}.npz",
    log:
        "logs/{dataset}/extract/{feature}.{role}.{bundle}.log",
    benchmark:
        "logs/{dataset}/extract/{feature}.{role}.{bundle}.tsv"


use rule job as encode with:
    """As extract, with a pretrained encoder."""
    input:
        order=order("features.encode"),
        weights=rules.weights.output.weights,
    output:
        shard="work/{dataset}/encode/{feature}.{role}.{bundle}.npz",
    log:
        "logs/{dataset}/encode/{feature}.{role}.{bundle}.log",
    benchmark:
        "logs/{dataset}/encode/{feature}.{role}.{bundle}.tsv"
    conda:
        "../envs/encoders.yaml"
    resources:
        **JOB_RESOURCES,
        **gpu_resources(workflow),


use rule job as import_ccv with:
    """As extract, from one of CCV's released video-level features."""
    input:
        order=order("features.import_ccv"),
    output:
        shard="work/{dataset}/import_ccv/{feature}.{role}.npz",
    log:
        "logs/{dataset}/import_ccv/{feature}.{role}.log",
    benchmark:
        "logs/{dataset}/import_ccv/{feature}.{role}.tsv"


# A feature comes from just one of these three rules. They serve `task=events`.
SHARDS = rules.extract.output.shard, rules.encode.output.shard, rules.import_ccv.output.shard


# Both kinds of pack also serve `feature=joint` and `feature=late_fusion`.
use rule job as pack_training with:
    """Gather the training videos' frame vectors into flat files that later jobs map."""
    input:
        order=order("features.pack_training"),
        shards=every(*SHARDS, role="train"),
        prepared=every(rules.codebook.output.codebook, rules.weights.output.weights),
    output:
        pack="work/{dataset}/pack_training/{feature}.npz",
    log:
        "logs/{dataset}/pack_training/{feature}.log",
    benchmark:
        "logs/{dataset}/pack_training/{feature}.tsv"


use rule job as pack_labelled with:
    """The same for training and test videos together, scaled as the training videos were."""
    input:
        order=order("features.pack_labelled"),
        shards=every(*SHARDS, role=["train", "test"]),
        training=rules.pack_training.output.pack,
    output:
        pack="work/{dataset}/pack_labelled/{feature}.npz",
    log:
        "logs/{dataset}/pack_labelled/{feature}.log",
    benchmark:
        "logs/{dataset}/pack_labelled/{feature}.tsv"


# It serves each `comparison` that has such a method.
use rule job as cuts with:
    """Find where the shots of a bundle of videos start, for methods that use the granularity `shot`."""
    input:
        order=order("features.cuts"),
    output:
        shard="work/{dataset}/cuts/{role}.{bundle}.npz",
    log:
        "logs/{dataset}/cuts/{role}.{bundle}.log",
    benchmark:
        "logs/{dataset}/cuts/{role}.{bundle}.tsv"
