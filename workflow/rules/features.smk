localrules:
    weights,


rule codebook:
    """Sample descriptors of training videos and run k-means, unless the stored codebook holds."""
    input:
        plan.inputs("codebook"),
    output:
        "work/{dataset}/codebook/{job}.npz",
    log:
        "logs/{dataset}/codebook/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("codebook")
    resources:
        **plan.resources("codebook"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule extract:
    """Decode a bundle of videos and cache a feature of every sampled frame."""
    input:
        plan.inputs("extract"),
    output:
        "work/{dataset}/extract/{job}.npz",
    log:
        "logs/{dataset}/extract/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("extract")
    resources:
        **plan.resources("extract"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule pack:
    """Gather many videos' frame vectors into flat files that training jobs map."""
    input:
        plan.inputs("pack"),
    output:
        "work/{dataset}/pack/{job}.npz",
    log:
        "logs/{dataset}/pack/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("pack")
    resources:
        **plan.resources("pack"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule weights:
    """Fetch a pretrained encoder's weights, on the machine that has a network."""
    input:
        plan.inputs("weights"),
    output:
        "work/{dataset}/weights/{job}.npz",
    log:
        "logs/{dataset}/weights/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("weights")
    resources:
        **plan.resources("weights"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule encode:
    """As extract, with a pretrained encoder."""
    input:
        plan.inputs("encode"),
    output:
        "work/{dataset}/encode/{job}.npz",
    log:
        "logs/{dataset}/encode/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("encode")
    resources:
        **plan.resources("encode"),
        **gpu_resources(workflow, "encode"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER


rule import_ccv:
    """Read one of CCV's released video-level features."""
    input:
        plan.inputs("import_ccv"),
    output:
        "work/{dataset}/import_ccv/{job}.npz",
    log:
        "logs/{dataset}/import_ccv/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads("import_ccv")
    resources:
        **plan.resources("import_ccv"),
    params:
        command=plan.command,
    shell:
        RUN_ORDER
