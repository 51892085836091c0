# preset:=find. Finds taught objects anywhere in a colour image; docs/finding.md tells how.

/**/camera_node:
  ros__parameters:
    crop_mode: "objects"
    max_objects: 32
    max_rate: 20.0

/**/feature_node:
  ros__parameters:
    backbone: "siglip2-base"
    # The finder has the other half
    cpu_share: 0.5

/**/learner_node:
  ros__parameters:
    backbone: "siglip2-base"
    # Its own, since a model of another backbone cannot be used with this one
    model_dir: "~/.local/share/recall_ros/model-find"
    views: 16
    confirm_doubtful: true
