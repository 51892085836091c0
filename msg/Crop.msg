Region region
sensor_msgs/Image image
